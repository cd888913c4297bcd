/** A user's project outside the checkout, with the built package installed in it. */
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";

export const CHECKOUT = join(__dirname, "../..");

export class Project {
  folder = mkdtempSync(join(tmpdir(), "convexnet-user-"));

  /** Installs the tarball of `npm pack`, unless another source is given. */
  install(source = this.pack()) {
    this.write("package.json", "{}");
    this.run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", source);
    const programs = join(__dirname, "programs");
    for (const file of readdirSync(programs)) copyFileSync(join(programs, file), this.path(file));
  }

  pack() {
    return this.path(this.run("npm", "pack", "--silent", "--ignore-scripts", CHECKOUT).trim());
  }

  path(file) {
    return join(this.folder, file);
  }

  write(file, text) {
    writeFileSync(this.path(file), text);
  }

  /** What the command prints. It must succeed, and end by itself. */
  run(command, ...args) {
    const run = spawnSync(command, args, { cwd: this.folder, encoding: "utf8", timeout: 600_000 });
    if (run.status !== 0) throw new Error(`${command} ${args.join(" ")}\n${run.error ?? run.stdout + run.stderr}`);
    return run.stdout;
  }

  /** The program as one file, from esbuild with no settings but the given ones. */
  bundle(contents, options = {}) {
    const stdin = { contents, resolveDir: this.folder };
    const { outputFiles, warnings } = buildSync({ stdin, bundle: true, write: false, ...options });
    expect(warnings).toEqual([]);
    return outputFiles[0].text;
  }

  remove() {
    rmSync(this.folder, { recursive: true });
  }
}

/** Back ends differ by rounding, which a fit or a solver's tolerance may magnify this far. */
const AGREEMENT = 1e-5;

export function expectSameAnswers(actual, expected) {
  expect(Object.keys(actual)).toEqual(Object.keys(expected));
  const differs = (name) => !(Math.abs(actual[name] - expected[name]) <= AGREEMENT * Math.abs(expected[name]));
  expect(
    Object.keys(expected).flatMap((name) => (differs(name) ? [[name, actual[name], expected[name]]] : [])),
  ).toEqual([]);
}
