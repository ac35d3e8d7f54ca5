/* Indices and offsets, as narrow as the problem allows. */
typedef INDEX num;
typedef UNSIGNED_INDEX unum;
typedef num position;
