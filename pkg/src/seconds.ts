/** As seconds, these are the years 1973 to 2286. As milliseconds, they are early 1970, which nobody means. */
export const looksLikeSeconds = (time: number) => time >= 1e8 && time < 1e10;
