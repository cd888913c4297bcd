/** The rounding in a value, as a share of the terms that make it up. */
export const VALUE_ROUNDING = 1e-15;

/**
 * A plane under a convex function: f(y) ≥ value − drop + slope·(y − point) for every y, where value = f(point).
 * With a `curvature`, ½·curvature·‖y − point‖² may be added to the right side.
 */
export interface Cut {
  point: Float64Array;
  value: number;
  drop: number;
  slope: Float64Array;
  curvature?: number;
  /** The sum of the sizes of the terms in `value`, and in each entry of `slope`: the scale of their rounding. */
  valueTerms: number;
  slopeTerms: Float64Array;
}

/** A convex function. The cut touches it at `y`, and may be overwritten by the next call. */
export interface ConvexFunction {
  cutAt(y: Float64Array): Cut;
  /** The same, or nothing if the value is above `ceiling`, which saves the work of the slope. */
  cutBelow(y: Float64Array, ceiling: number): Cut | undefined;
}
