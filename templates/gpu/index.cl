/* Indices and offsets, as narrow as the problem allows. */
typedef INDEX num;
typedef unsigned INDEX unum;
typedef num position;
