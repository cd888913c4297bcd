export { type MpsProgram, parseMps } from "./solvers/simplex/mps/parse.js";
