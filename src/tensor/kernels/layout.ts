/**
 * The map of the kernels' heap, in float64 entries. The heap never grows, so no view of it is ever detached; the host
 * commits only the pages that are touched. Operands of any size pass through the stages a block at a time.
 */
import { SCRATCH_SIZE } from "../assembly/codes.js";

export const ENTRIES_PER_PAGE = 8192;
/** 256 MiB. */
export const HEAP_PAGES = 4096;
export const MAX_THREADS = 16;

/** The first page holds the kernels' constants and tables, and the second the threads' jobs. */
export const JOBS_START = ENTRIES_PER_PAGE;
export const SCRATCH_START = JOBS_START + ENTRIES_PER_PAGE;

/** Large arrays begin just after a page's start, and some processors copy slowly between such nearly equal offsets. */
const STAGE_OFFSET = 72;
/** Three stages, each with room for a 1024×1024 block of an operand that lives outside the heap. */
export const STAGE_START = SCRATCH_START + MAX_THREADS * SCRATCH_SIZE + STAGE_OFFSET;
export const STAGE_SIZE = 1024 * 1024;

export const ARENA_START = STAGE_START + 3 * STAGE_SIZE;
/** The pages of a heap that has stages and no arena. */
export const STAGING_PAGES = Math.ceil(ARENA_START / ENTRIES_PER_PAGE) + 1;
/** A SIMD load may read one entry past an operand, so the last page stays unused. */
export const ARENA_END = (HEAP_PAGES - 1) * ENTRIES_PER_PAGE;
