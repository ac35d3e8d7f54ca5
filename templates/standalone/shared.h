#if !defined(WEFT_${header}_H) && !defined(WEFT_STANDALONE_${header}_H)
#define WEFT_STANDALONE_${header}_H
${body}
#endif
