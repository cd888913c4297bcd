import { readFileSync } from "node:fs";
import { join } from "node:path";
import { formatMps, parseMps, solveLp } from "convexnet";
import fc from "fast-check";
import loadHighs from "highs";
import { isRefusal, unlessRefused } from "../../support/errors.js";

const read = (file) => readFileSync(join(__dirname, "../../fixtures/mps", file), "utf8");
const forms = JSON.parse(read("expected.json"));
const readable = forms.filter((form) => !form.refuse);

let highs;
beforeAll(async () => {
  highs = await loadHighs();
});

/** The numbers of a program, as plain arrays. */
function numbersOf({ sense, offset, c, A, rowLower, rowUpper, colLower, colUpper, integers }) {
  const lists = [c, A.starts, A.indices, A.values, rowLower, rowUpper, colLower, colUpper, integers];
  return [sense, offset + 0, ...lists.map((list) => Array.from(list, (value) => value + 0))];
}

function readByHighs(data) {
  return highs.withModel({ format: "mps", data }, (model) => {
    const { sense, colCost, matrix, integrality = [], ...rest } = model.getModel();
    const integers = [...integrality.keys()].filter((j) => integrality[j] === 1);
    return numbersOf({ ...rest, sense: sense === 1 ? "min" : "max", c: colCost, A: matrix, integers });
  });
}

describe("parseMps", () => {
  const file = ({ head = "", columns = " x obj 1 r 2", tail = "" }) =>
    `${head}ROWS\n N obj\n G r\nCOLUMNS\n${columns}\n${tail}ENDATA\n`;

  test.each(readable)("$file has its optimum, and is written back unchanged", ({ file, status, objective }) => {
    const program = parseMps(read(file));
    const result = solveLp(program);
    expect(result.status).toBe(status);
    if (status === "optimal") expect(result.objective).toBeCloseTo(objective, 8);
    expect(parseMps(formatMps(program))).toEqual(program);
    expect(readByHighs(formatMps(program))).toEqual(numbersOf(program));
  });

  const integerFiles = ["refuse-integer-marker.mps", "refuse-binary-bound.mps"];
  const malformed = forms.filter((form) => form.refuse && !integerFiles.includes(form.file));

  test.each(malformed)("$file is refused at line $line", ({ file, line }) => {
    expect(() => parseMps(read(file))).toThrow(`line ${line}:`);
  });

  test.each(integerFiles)("%s is read with its integer column, which solveLp refuses", (file) => {
    const program = parseMps(read(file));
    expect(program.integers).toEqual([1]);
    expect(numbersOf(program)).toEqual(readByHighs(read(file)));
    expect(parseMps(formatMps(program))).toEqual(program);
    expect(() => solveLp(program)).toThrow(/integers lists 1 .*solveMip/);
    expect(solveLp({ ...program, integers: [] }).status).toBe("optimal");
  });

  const marked = " m 'MARKER' 'INTORG'\n x obj 1 r 2\n m 'MARKER' 'INTEND'";
  test.each([
    [marked, "", 0, 1],
    [marked, " LO b x 0\n", 0, Infinity],
    [marked, " UP b x 7\n", 0, 7],
    [marked, " MI b x\n", -Infinity, Infinity],
    [marked, " PL b x\n", 0, Infinity],
    [undefined, " BV b x\n", 0, 1],
    [undefined, " BV b x 1\n", 0, 1],
    [undefined, " LI b x -2\n", -2, Infinity],
    [undefined, " UI b x 9\n", 0, 9],
  ])("an integer column has the bounds that highs gives it, case %#", (columns, bounds, lower, upper) => {
    const text = file({ head: "NAME a\n", columns, tail: `RHS\nBOUNDS\n${bounds}` });
    const program = parseMps(text);
    expect([program.integers, program.colLower[0], program.colUpper[0]]).toEqual([[0], lower, upper]);
    expect(numbersOf(program)).toEqual(readByHighs(text));
  });

  test.each([
    ["line ends of one CR", (text) => text.replaceAll("\n", "\r")],
    ["indented headings", (text) => text.replace(/^/gm, "      ")],
    ["data that is not indented", (text) => text.replace(/^ +/gm, "")],
    ["no-break spaces", (text) => text.replaceAll(" ", "\u00a0")],
    ["comments after a dollar", (text) => text.replace(/^ .*$/gm, "$& $$ a remark")],
    ["no set names", (text) => text.replace(/^ +RHS /gm, " ").replaceAll(" BND ", " ")],
    ["a number after each bound", (text) => text.replace(/^ (MI|PL|FR) .*$/gm, "$& 0")],
    ["a second set", (text) => text.replace("ENDATA", " UP OTHER A 1\nENDATA")],
  ])("%s make no difference", (_, change) => {
    const text = read("bounds-mi-pl-fr-fx.mps");
    expect(parseMps(change(text))).toEqual(parseMps(text));
  });

  test("in fixed format a blank name continues the column", () => {
    const text = read("fixed-spaces-in-names.mps");
    expect(parseMps(text.replace("MILL A    ORDER 2", "          ORDER 2"))).toEqual(parseMps(text));
    expect(parseMps(text)).toMatchObject({ name: "TWO MILLS", colNames: ["MILL A", "MILL B"] });
  });

  test("OBJNAME picks the objective", () => {
    expect([...parseMps(`OBJNAME\n COST\n${read("several-n-rows.mps")}`).c]).toEqual([9, 1]);
  });

  const pulp = (cost, entry, head = "*SENSE:Maximize\n") => file({ head, columns: ` x r ${entry}\n x obj ${cost}` });
  test.each([
    ["PuLP 3", pulp("3.000000000000e+00", "1.000000000000e-10"), "max", 3],
    ["PuLP 3, with small numbers", pulp("3.000000000000e-01", "1.000000000000e-02"), "max", 0.3],
    ["PuLP 4", pulp("-3.000000000000e0", "1.000000000000e-10"), "max", 3],
    ["PuLP 4, with small numbers", pulp("-3.000000000000e-1", "1.000000000000e-2"), "max", 0.3],
    ["PuLP 4, minimising", pulp("3.000000000000e0", "1", "*SENSE:Minimize\n"), "min", 3],
    ["a file with OBJSENSE too", pulp("3.000000000000e0", "1", "*SENSE:Maximize\nOBJSENSE\n MAX\n"), "max", 3],
  ])("%s gives the objective that its user wrote", (_, text, sense, cost) => {
    expect(parseMps(text)).toMatchObject({ sense, c: Float64Array.of(cost) });
  });

  test.each([pulp("3", "1"), pulp("3.000000000000e-10", "1"), pulp("3.000000000000e0", "1.000000000000e+00")])(
    "a sense that is in doubt must be given, case %#",
    (text) => {
      expect(() => parseMps(text)).toThrow(/line 1: .*sense: "max"/);
      for (const sense of ["min", "max"] as const) {
        const program = parseMps(text, { sense });
        expect([program.sense, program.c[0] > 0]).toEqual([sense, true]);
      }
    },
  );

  test("the options are checked, and an index from map is none", () => {
    expect(() => parseMps(file({}), { sense: "up" as never })).toThrow(/options.sense/);
    expect([file({}), file({})].map(parseMps as never)).toHaveLength(2);
  });

  test.each([
    [{ columns: " x r 1 r 2" }, /line 5: .*at most once/],
    [{ columns: " x r 1\n y r 1\n x obj 1" }, /line 7: .*adjacent/],
    [{ columns: " x r 1e999" }, /line 5: .*finite/],
    [{ columns: " x r 0x10" }, /line 5: .*a number/],
    [{ columns: " x r 1 obj" }, /line 5: .*pairs/],
    [{ columns: ` ${"x".repeat(5000)} r 1` }, /line 5: .*at most 4096/],
    [{ head: "OBJSENSE\n MAXX\n" }, /line 2: .*MIN or MAX/],
    [{ head: "OBJNAME r\n" }, /an N row/],
    [{ tail: "RHS\n b r 1e30\n" }, /line 7: .*infinite/],
    [{ tail: "RHS\n b r 1\n b r 2\n" }, /line 8: .*at most once/],
    [{ tail: "BOUNDS\n LO b x 1e30\n" }, /line 7: .*finite/],
    [{ tail: "BOUNDS\n UP b x 1\n UP b x 2\n" }, /line 8: .*earlier bound 1/],
    [{ tail: "BOUNDS\n SC b x 1\n" }, /line 7: .*semi-continuous/],
    [{ columns: " m 'MARKER' 'SOSORG'" }, /line 5: .*'INTORG'/],
    [{ columns: " x r 1\n m 'MARKER' 'INTORG'\n x obj 1" }, /line 7: .*one side/],
    [{ tail: "BOUNDS\n UI b x -1\n" }, /line 7: .*negative upper/],
    [{ tail: "QCMATRIX r\n x x 1\n" }, /line 6: .*QCMATRIX/],
    [{ tail: "SOS\n" }, /line 6: .*SOS/],
    [{ tail: "ENDATA\nNAME q\nQSECTION\n" }, /line 8: .*QSECTION/],
    [{ tail: "BOUNS\n" }, /line 6: found "BOUNS"/],
  ])("refusal %#", (parts, message) => {
    expect(() => parseMps(file(parts))).toThrow(message);
  });

  test("numbers are read as JavaScript reads them", () => {
    const property = fc.property(fc.stringMatching(/^[+-]?\d{1,12}\.\d{0,8}(e-?\d)?$/), (number) => {
      expect(parseMps(file({ columns: ` x obj ${number}` })).c[0] + 0).toBe(Number(number) + 0);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test("a mutated file is refused by line, or read as a well-formed program", () => {
    const texts = forms.map((form) => read(form.file));
    const piece = fc.constantFrom(
      "",
      " ",
      "\n",
      "-",
      ".",
      "e9",
      "1e30",
      "inf",
      "*",
      "$",
      "X",
      "R1",
      "RHS\n",
      "\0",
      "é",
    );
    const edits = fc.array(fc.tuple(fc.nat(700), fc.nat(12), piece), { minLength: 1, maxLength: 2 });
    let accepted = 0;
    const property = fc.property(fc.constantFrom(...texts), edits, (original, changes) => {
      const text = changes.reduce(
        (t, [at, cut, put]) => t.slice(0, at % t.length) + put + t.slice((at % t.length) + cut),
        original,
      );
      let program;
      try {
        program = parseMps(text);
      } catch (error) {
        return isRefusal(error) && /^MPS line \d+: /.test(error.message);
      }
      accepted++;
      const canBeMet = [...program.rowLower, ...program.colLower].every((bound) => bound < Infinity);
      return canBeMet && !Number.isNaN(solveLp({ ...program, integers: [] }).objective);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
    expect(accepted).toBeGreaterThan(100);
  });
});

describe("formatMps", () => {
  const number = fc.oneof(
    fc.integer({ min: -3, max: 3 }),
    fc.integer({ min: -999, max: 999 }).map((n) => n / 8),
  );
  const interval = fc
    .tuple(fc.option(number, { freq: 3 }), fc.option(number, { freq: 3 }))
    .map(([a, b]) => (a !== null && b !== null && a > b ? [b, a] : [a, b]));
  const word = fc.oneof(
    fc.constantFrom(
      "RHS",
      "BND",
      "RNG",
      "OBJ",
      "MAX",
      "ENDATA",
      "rows",
      "name",
      "SOS",
      "FR",
      "N",
      "1",
      "1e5",
      "$a",
      "*a",
    ),
    fc.constantFrom("a b", "a  1", "x $", "größe", "a_rather_long_name", "'MARKER'", "MARKER", "__proto__"),
    fc.stringMatching(/^[!-~]{1,8}$/),
  );
  const list = (item, length) => fc.array(item, { minLength: length, maxLength: length });
  const programs = fc.tuple(fc.nat(3), fc.integer({ min: 1, max: 3 })).chain(([m, n]) =>
    fc.record({
      sense: fc.constantFrom("min", "max"),
      offset: number,
      c: list(number, n),
      A: list(list(number, n), m),
      integers: fc.subarray([...Array(n).keys()]),
      rows: list(interval, m),
      columns: list(interval, n),
      rowNames: fc.option(list(word, m), { nil: undefined, freq: 3 }),
      colNames: fc.option(list(word, n), { nil: undefined, freq: 3 }),
    }),
  );

  test("whatever it does not refuse, this reader and highs get back exactly", () => {
    let written = 0;
    const property = fc.property(programs, ({ rows, columns, ...parts }) => {
      const ends = (intervals) => [intervals.map(([a]) => a ?? -Infinity), intervals.map(([, b]) => b ?? Infinity)];
      const [[rowLower, rowUpper], [colLower, colUpper]] = [ends(rows), ends(columns)];
      const program = { ...parts, rowLower, rowUpper, colLower, colUpper };
      const text = unlessRefused(() => formatMps(program));
      if (text === undefined) return;
      written++;
      const A = { starts: [0], indices: [], values: [] };
      for (const j of parts.c.keys()) {
        A.indices.push(...rows.map((_, i) => i).filter((i) => parts.A[i][j] !== 0));
        A.values.push(...parts.A.map((row) => row[j]).filter((value) => value !== 0));
        A.starts.push(A.values.length);
      }
      const again = parseMps(text);
      expect(numbersOf(again)).toEqual(numbersOf({ ...program, A }));
      for (const kind of ["rowNames", "colNames"]) {
        const joined = (names) => names.map((name) => name.replaceAll(" ", "_"));
        if (parts[kind]) expect(joined(again[kind])).toEqual(joined(parts[kind]));
      }
      expect(readByHighs(text)).toEqual(numbersOf(again));
    });
    fc.assert(property, { seed: 1, numRuns: 600 });
    expect(written).toBeGreaterThan(300);
  });

  test("numbers keep every bit, and a range keeps its smaller end", () => {
    const c = [1 / 3, -1e-300, 1e19 / 7];
    const again = parseMps(formatMps({ c, A: [c, c], rowLower: [-1e15, 0.1], rowUpper: [0.1, 1e15] }));
    expect([...again.c, again.rowUpper[0], again.rowLower[1]]).toEqual([...c, 0.1, 0.1]);
    expect(again.rowLower[0] / -1e15).toBeCloseTo(1, 14);
  });

  test.each([
    [["a b", "a_b"], 0.25, ["a b", "a_b"]],
    [["a b", "a_b"], 1 / 3, ["a_b2", "a_b"]],
    [["tons of steel", "y"], 0.25, ["tons_of_steel", "y"]],
  ])("the names %j with a cost of %d come back as %j", (colNames, cost, expected) => {
    expect(parseMps(formatMps({ c: [cost, 1], colNames })).colNames).toEqual(expected);
  });

  test("crossed bounds on a column stay infeasible", () => {
    expect(solveLp(parseMps(formatMps({ c: [1], colUpper: [-1] }))).status).toBe("infeasible");
  });

  test.each([
    [{ colNames: ["x\n ENDATA", "y"] }, /colNames\[0\]/],
    [{ colNames: ["x", "x"] }, /colNames\[1\]/],
    [{ colNames: ["x"] }, /colNames has 1 name/],
    [{ name: "a\nROWS" }, /name is/],
    [{ rowLower: [2], rowUpper: [1] }, /rowUpper\[0\] is 1; .* from 2/],
    [{ colLower: [1, 1e20] }, /colLower\[1\]/],
    [{ integers: [2] }, /integers\[0\] is 2/],
    [{ integers: [1, 1] }, /integers has 1 twice/],
    [{ rowLower: [-9e19], rowUpper: [9e19] }, /rowUpper\[0\]/],
    [{ c: [1, Number.NaN] }, /c\[1\] is NaN/],
  ])("refuses %j", (change, message) => {
    expect(() => formatMps({ c: [1, 2], A: [[1, 1]], ...change })).toThrow(message);
  });
});
