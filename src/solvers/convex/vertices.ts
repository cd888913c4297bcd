import type { ConvexFunction, Search } from "./search.js";

/** Beyond a few, more vertices seldom improve on the last. */
const MAX_VERTICES = 4;

/**
 * Offers `start` to the search. Then, on the simplex or a box, goes to the vertex that the slope favours, for as long as
 * that is an improvement. A vertex that its own slope favours is optimal, so a confident classifier needs nothing more.
 */
export function tryVertices(f: ConvexFunction, search: Search, start: Float64Array): void {
  for (let visited = 0, point = start; visited <= MAX_VERTICES && search.isOpen; visited++) {
    const cut = f.cutBelow(point, search.value + search.allowedGap);
    const best = cut && search.offer(cut) && search.domain.bestVertex(cut.slope, point);
    if (!best) return;
    search.prove(cut, best.rowDuals);
    if (best.vertex.every((value, i) => value === point[i])) return;
    point = best.vertex;
  }
}
