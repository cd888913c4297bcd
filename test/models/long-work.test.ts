import { behaviour, MODEL_CASES } from "../support/models.js";

describe.each(MODEL_CASES)("$name", ({ Model, options, data, calls, hasOneOptimum }) => {
  const fresh = () => new Model(options);
  const otherData = data.map((part) => (part.length > 2 ? part.slice(4) : part.map((row) => row.slice(0, -4))));
  const fitted = (given) => behaviour(fresh().fit(...given), calls);
  const reports = [];
  let expected;
  beforeAll(() => {
    expected = behaviour(fresh().fit(...data, { onProgress: (progress) => reports.push(progress) }), calls);
  });

  test("progress has a loss, and a fraction that never falls and ends at 1", () => {
    const fractions = reports.map(({ fraction }) => fraction);
    expect(fractions.length).toBeGreaterThan(1);
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect([fractions[0] >= 0, fractions.at(-1)]).toEqual([true, 1]);
    expect(reports.filter(({ loss, gap = 0 }) => !Number.isFinite(loss) || !(gap >= 0))).toEqual([]);
  });

  test("validation data is scored, and changes nothing", () => {
    const scores = [];
    const model = fresh().fit(...data, { validation: otherData, onProgress: (p) => scores.push(p.validation) });
    expect(scores.some(Number.isFinite)).toBe(true);
    expect(behaviour(model, calls)).toEqual(expected);
  });

  test("fitAsync gives the same model, and lets other work run", async () => {
    const model = fresh();
    const pending = model.fitAsync(...data);
    await Promise.resolve();
    expect(() => behaviour(model, calls)).toThrow(/not fitted/);
    expect(await pending).toBe(model);
    expect(behaviour(model, calls)).toEqual(expected);
  });

  test("a second fit starts afresh, unless it is warm", () => {
    const refitted = (warmStart) =>
      behaviour(
        fresh()
          .fit(...otherData)
          .fit(...data, { warmStart }),
        calls,
      );
    expect(refitted(false)).toEqual(expected);
    if (!hasOneOptimum) expect(refitted(true)).not.toEqual(expected);
  });

  test.each([false, true])("a fit that is aborted, throws or fails changes nothing (warm: %s)", async (warmStart) => {
    const model = fresh().fit(...data);
    const reason = new Error("enough");
    for (const limit of [0, 0.5, 1]) {
      const controller = new AbortController();
      const stopping = (stop) => ({ warmStart, onProgress: ({ fraction }) => fraction >= limit && stop() });
      const aborting = { ...stopping(() => controller.abort(reason)), signal: controller.signal };
      const throwing = stopping(() => {
        throw reason;
      });
      await expect(model.fitAsync(...otherData, aborting)).rejects.toBe(reason);
      await expect(model.fitAsync(...otherData, throwing)).rejects.toBe(reason);
      expect(() => model.fit(...otherData, throwing)).toThrow(reason);
    }
    await expect(model.fitAsync(...otherData, { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
    await expect(
      model.fitAsync([...data[0].slice(1), [0, 1, Number.NaN]], ...data.slice(1), { warmStart }),
    ).rejects.toThrow(/NaN/);
    expect(behaviour(model, calls)).toEqual(expected);
    expect(fitted(data)).toEqual(expected);
  });

  test("fits that interleave at every step do not disturb each other", async () => {
    const otherExpected = fitted(otherData);
    // A clock that races makes each fit give way after every step.
    let now = 0;
    const clock = jest.spyOn(performance, "now").mockImplementation(() => (now += 100));
    const turns = [];
    const models = await Promise.all(
      [data, otherData].map((given, i) => fresh().fitAsync(...given, { onProgress: () => turns.push(i) })),
    ).finally(() => clock.mockRestore());
    expect(turns.join("")).toMatch(/010|101/);
    expect(models.map((model) => behaviour(model, calls))).toEqual([expected, otherExpected]);
  });

  test("a callback may itself fit and predict", () => {
    let count = 0;
    const model = fresh().fit(...data, { onProgress: () => count++ < 3 && fitted(otherData) });
    expect(behaviour(model, calls)).toEqual(expected);
  });
});
