import { compact } from "../ui/format";
import { costLabel } from "./measures";
import type { Sum } from "./useUsage";

interface Props {
  /** What each row stands for. */
  heading: string;
  sums: Sum[];
  nameOf?(key: string): string;
}

export function SumTable({ heading, sums, nameOf = String }: Props) {
  return (
    <div className="sums card">
      <table aria-label={`Usage by ${heading.toLowerCase()}`}>
        <thead>
          <tr>
            <th scope="col">{heading}</th>
            <th scope="col">Tokens in</th>
            <th scope="col">Out</th>
            <th scope="col">Cost</th>
          </tr>
        </thead>
        <tbody>
          {sums.map((sum) => (
            <tr key={sum.key}>
              <th scope="row">{nameOf(sum.key)}</th>
              <td title={sum.input_tokens.toLocaleString("en")}>{compact(sum.input_tokens)}</td>
              <td title={sum.output_tokens.toLocaleString("en")}>{compact(sum.output_tokens)}</td>
              <td>{costLabel(sum)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
