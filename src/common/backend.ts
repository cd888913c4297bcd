/** What `configure` was last asked for. It stands alone so that the simplex solver can read it without the kernels. */
export const choice: { backend: "simd" | "js" } = { backend: "simd" };
