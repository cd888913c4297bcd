/** The checks of what users get. They need a build, a package registry and Chromium, so `npm test` leaves them out. */
module.exports = { ...require("../../jest.config.js"), rootDir: "../..", testMatch: ["**/*.check.ts"] };
