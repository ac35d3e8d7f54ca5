/* ${signature}
 * ${schedule} */
${tiles}

${attribute}void ${symbol}(WEFT_KERNEL_PARAMS) {
  ${body}
}
