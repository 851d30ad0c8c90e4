// `make lint` puts the tools on NODE_PATH.
const globals = require("globals");
const js = require("@eslint/js");

const MARKUP = /^(innerHTML|outerHTML|insertAdjacentHTML)$/;

module.exports = [
  js.configs.recommended,
  { rules: { curly: "error", eqeqeq: "error", "no-shadow": "error", "prefer-const": "error" } },
  {
    files: ["lua/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: `Identifier[name=${MARKUP}]`, message: "Names must stay text." },
        {
          selector:
            "ExportDefaultDeclaration, ExportSpecifier, ImportDefaultSpecifier, ImportNamespaceSpecifier",
          message: "assets.lua links only named imports and exported declarations.",
        },
      ],
    },
  },
  {
    files: ["spec/**/*.js"],
    languageOptions: { sourceType: "commonjs", globals: { ...globals.node, ...globals.browser } },
  },
];
