/** Sets of tags, as rows of zeros and ones. */
import { checkNotEmpty, outOfRange } from "../../../common/errors.js";
import type { Task } from "../../../common/task.js";
import { readLargeTable } from "../../../tensor/arguments.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { forEachRow, type RowSource } from "../../data/rows.js";

export function isChosen(soft: number): number {
  return Number(soft >= 0.5);
}

/** F1, averaged over the rows. A row that has no tag and gets none scores 1. */
export function meanF1(soft: Tensor, tags: RowSource): number {
  const truth = new Float64Array(tags.columns);
  let total = 0;
  for (let i = 0; i < tags.rows; i++) {
    tags.copyRow(i, truth);
    let [common, both] = [0, 0];
    for (let k = 0; k < truth.length; k++) {
      const chosen = isChosen(soft.data[i * truth.length + k]);
      common += chosen * truth[k];
      both += chosen + truth[k];
    }
    total += both === 0 ? 1 : (2 * common) / both;
  }
  return total / tags.rows;
}

export function* readTags(Y: unknown, name: string, rows: number, columns: number | undefined): Task<RowSource> {
  const tags = yield* readLargeTable(Y, name, { rows, columns });
  checkNotEmpty(name, tags.rows, tags.columns);
  yield* forEachRow(tags, (row, i) => {
    const bad = row.findIndex((value) => value !== 0 && value !== 1);
    if (bad >= 0) throw outOfRange(`${name}[${i}][${bad}]`, row[bad], "0 or 1");
  });
  return tags;
}

export function* hasTagInEveryRow(tags: RowSource): Task<boolean> {
  let result = true;
  yield* forEachRow(tags, (row) => {
    result &&= row.includes(1);
  });
  return result;
}
