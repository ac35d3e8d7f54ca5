/* ${signature}
 * Schedule: ${program}, for addresses that are multiples of ${align}. */
namespace ${space} {
${source}
${ends}
} // namespace ${space}
