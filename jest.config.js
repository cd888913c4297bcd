module.exports = {
  roots: ["<rootDir>/src", "<rootDir>/test"],
  testMatch: ["**/*.test.ts"],
  transform: { "\\.ts$": ["ts-jest", { diagnostics: false }] },
  moduleNameMapper: {
    "^(\\.{1,2}/.*)\\.js$": "$1",
    "^convexnet$": "<rootDir>/src/index.ts",
    "^convexnet/ndarray$": "<rootDir>/src/ndarray.ts",
  },
  // cwise parses the source of its kernels, which instrumenting would change.
  coverageProvider: "v8",
  testTimeout: 120_000,
};
