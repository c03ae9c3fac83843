// Checks the output of -o json against its schema, and prints an expression of its top-level members.
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import Ajv from "ajv";

const [file, expression] = process.argv.slice(2);
const report = JSON.parse(readFileSync(file, "utf8"));
const schema = JSON.parse(readFileSync(new URL("../../docs/report.schema.json", import.meta.url), "utf8"));

/** Readers must put up with new members, but each that sonde writes must be described. */
function closed(part) {
  Object.values(part).forEach((value) => typeof value === "object" && closed(value));
  return Object.assign(part, part.type === "object" && part.properties && { additionalProperties: false });
}

const validator = new Ajv();
if (!validator.validate(closed(schema), report)) {
  throw new Error(`${file} does not fit the schema: ${JSON.stringify(validator.errors)}`);
}
console.log(runInNewContext(expression, report));
