export { solveMip, solveMipAsync } from "./solve.js";
export type { AsyncMipOptions, MipOptions, MipProgress, MipResult } from "./types.js";
