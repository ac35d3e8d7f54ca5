static const weft_tile ${prefix}tiles[] = {
    ${rows}
};
const weft_tile_set ${symbol} = {${prefix}tiles, ${count}};
