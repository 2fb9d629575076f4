import { files, skill, tool } from "skillcell";

const count = tool({
  description: "Counts the words in a file.",
  readOnly: true,
  input: {
    path: { type: "string", description: "The file to read." },
    min_length: { type: "integer", default: 1, description: "Leave out words shorter than this." },
  },
  run({ path, min_length }) {
    const words = files.readText(path).match(/\S+/g) ?? [];
    return words.filter((word) => [...word].length >= min_length).length;
  },
});

export default skill({ tools: { count }, wants: { read: ["**"] } });
