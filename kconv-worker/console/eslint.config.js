import js from "@eslint/js";

const PARSE_HTML = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      // TypeScript knows the browser's globals, and checks this.
      "no-undef": "off",
      "no-restricted-properties": [
        "error",
        ...PARSE_HTML.map((property) => ({
          property,
          message: "Names and errors must stay text: use `html` of dom.js.",
        })),
      ],
    },
  },
];
