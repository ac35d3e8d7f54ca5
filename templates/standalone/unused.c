#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-function"
#endif
