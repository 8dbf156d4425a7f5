/** Unchecked JSON. Tests assert its shape. */
// oxlint-disable-next-line typescript/no-explicit-any
export type Json = any;
