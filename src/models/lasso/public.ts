export { GroupLasso, type GroupLassoOptions, type GroupLassoPathPoint } from "./group-lasso.js";
export type { GroupLassoReport } from "./state.js";
