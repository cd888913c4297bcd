import ts from "typescript";

/** The files under the project's compiler options, in which "convexnet" names the source. */
export function libraryProgram(files: string[]): ts.Program {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());
  return ts.createProgram(files, { ...options, noEmit: true });
}
