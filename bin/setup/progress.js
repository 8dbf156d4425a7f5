/** @param {string} message */
export function progress(message) {
  console.error(`tenon: ${message}`);
}
