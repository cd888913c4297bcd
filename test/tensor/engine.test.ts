import { add, configure, engineInfo, matmul, tensor } from "convexnet";
import { mainHeap } from "../../src/tensor/kernels/layout.js";
import { allocate, scoped, Workspace } from "../../src/tensor/memory/arena.js";

const { arenaStart: ARENA_START, arenaEnd: ARENA_END } = mainHeap();
const ARENA_SIZE = ARENA_END - ARENA_START;

describe("configure", () => {
  afterEach(() => configure({ backend: "simd", threads: 1 }));

  test("changes what it is given and keeps the rest", () => {
    configure({ threads: 3 });
    expect(engineInfo()).toMatchObject({ backend: "simd", threads: 3 });
    configure({ backend: "js" });
    expect(engineInfo()).toEqual({ backend: "js", fma: false, threads: 1 });
    configure({ backend: "simd" });
    expect(engineInfo().threads).toBe(3);
  });

  test("changes nothing if any option is bad", () => {
    expect(() => configure({ backend: "js", threads: 0 })).toThrow("options.threads is 0");
    expect(() => configure({ backend: "gpu" })).toThrow(RangeError);
    expect(() => configure({ thread: 2 })).toThrow("options.thread is not a known option");
    expect(engineInfo().backend).toBe("simd");
  });
});

test("products are fused exactly where engineInfo says so, and that is from Node 22 on", () => {
  // (1 + h)(1 − h) − 1 = −h², which is lost if the product is rounded first.
  const h = 2 ** -30;
  const [row, column] = [
    [-1, 1 + h],
    [1, 1 - h],
  ];
  const product = matmul(
    [row, row],
    column.map((value) => [value, value]),
  );
  const { fma } = engineInfo();
  expect(product.get(0, 0)).toBe(fma ? -h * h : 0);
  expect(fma).toBe(Number.parseInt(process.versions.node, 10) >= 22);
});

describe("the arena", () => {
  const nextAddress = () => scoped(() => allocate([1]).address);

  test("takes a scope's tensors back when it ends, by an error too", () => {
    const start = nextAddress();
    const fail = () => {
      expect(add(tensor([1, 2]), 1).address).toBe(start);
      throw new Error("stop");
    };
    expect(() => scoped(fail)).toThrow("stop");
    expect(nextAddress()).toBe(start);
    expect(allocate([1]).address).toBe(-1);
  });

  test("keeps workspaces apart, and reuses the gap that one leaves", () => {
    const [first, second, third] = [new Workspace(), new Workspace(), new Workspace()];
    const [a, b] = [first.zeros([100]), second.zeros([100])];
    a.data.fill(1);
    b.data.fill(2);
    first.release();
    const c = third.zeros([100]);
    expect(c.address).toBe(a.address);
    expect([new Set(b.data), new Set(c.data)]).toEqual([new Set([2]), new Set([0])]);
    second.release();
    third.release();
  });

  test("falls back on ordinary arrays when it is full", () => {
    const workspace = new Workspace();
    scoped(() => {
      expect(allocate([ARENA_SIZE - 8]).address).toBe(ARENA_START);
      const sum = add(workspace.zeros([100]), 1);
      expect(sum.address).toBe(-1);
      expect(new Set(sum.data)).toEqual(new Set([1]));
    });
    workspace.release();
  });
});
