// Reads [{expression, contexts}] and prints each value, as GitHub's own evaluator finds it.
import { readFileSync } from "node:fs";
import { Evaluator, Lexer, Parser, data } from "@actions/expressions";

const values = JSON.parse(readFileSync(0, "utf8")).map(({ expression, contexts }) => {
  const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), []).parse();
  return new Evaluator(tree, JSON.parse(JSON.stringify(contexts), data.reviver)).evaluate().coerceString();
});
console.log(JSON.stringify(values));
