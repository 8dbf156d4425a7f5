/** What the benchmarks' provider says, chunk by chunk. */
export const chunks: string[] = Array.from({ length: 50 }, (_, index) => `word${index} `);

export const fullAnswer: string = chunks.join('');
