import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  { rules: { curly: "error", eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    // Classic scripts in one scope: each lists what it takes (global) and gives (exported).
    files: ["src/format/page/*.js"],
    languageOptions: { sourceType: "script", ecmaVersion: 2022, globals: globals.browser },
    rules: {
      strict: ["error", "global"],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names come from the profiled process. Show them as text.",
        })),
      ],
    },
  },
  {
    // Tests run in Node and hand some of their functions to the browser.
    files: ["test/**/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
