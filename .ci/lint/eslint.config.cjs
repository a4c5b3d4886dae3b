// The rules for the served scripts. `require` finds the package through NODE_PATH.
const js = require("@eslint/js");

module.exports = [
  js.configs.recommended,
  {
    rules: {
      // tsc checks names, and knows those of the browser.
      "no-undef": "off",
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      // Users' text must stay text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
