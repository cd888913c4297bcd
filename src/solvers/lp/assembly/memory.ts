/** Stands in for ../memory.ts in WebAssembly. Everything is cut from one heap, and nothing is freed before `clear`. */
export type int = i32;

/** An array has under 1 GiB and the heap so far at most 2 GiB, so that no address overflows. */
const MAX_LENGTH: u32 = (1 << 27) - 8;
const MAX_PAGES = 1 << 15;

/** What each Float64Array and Int32Array becomes: a bare address, with no check of the index. */
@global
@unmanaged
export class List<T> {
  @inline
  @operator("[]")
  at(index: int): T {
    return load<T>(changetype<usize>(this) + (index << alignof<T>()));
  }

  @inline
  @operator("[]=")
  put(index: int, value: T): void {
    store<T>(changetype<usize>(this) + (index << alignof<T>()), value);
  }

  get length(): int {
    return load<int>(changetype<usize>(this) - 4);
  }

  set(source: List<T>): void {
    memory.copy(changetype<usize>(this), changetype<usize>(source), source.length << alignof<T>());
  }

  fill(value: T, start: int, end: int): void {
    for (let k = start; k < end; k++) this[k] = value;
  }
}

declare function outOfMemory(): void;

export function clear(): void {
  memory.fill(__heap_base, 0, heap.alloc(0) - __heap_base);
  heap.reset();
}

function allocate(length: int, shift: int): usize {
  if (u32(length) > MAX_LENGTH || memory.size() > MAX_PAGES) outOfMemory();
  const address = heap.alloc((usize(length) << shift) + 16) + 16;
  store<int>(address - 4, length);
  return address;
}

export function floats(length: int): Float64Array {
  return changetype<Float64Array>(allocate(length, 3));
}

export function integers(length: int): Int32Array {
  return changetype<Int32Array>(allocate(length, 2));
}

export function grownFloats(array: Float64Array, length: int): Float64Array {
  const grown = floats(length);
  grown.set(array);
  return grown;
}

export function grownIntegers(array: Int32Array, length: int): Int32Array {
  const grown = integers(length);
  grown.set(array);
  return grown;
}
