import type { Schemas } from "../api/types";

type Model = Schemas["ModelListing"];

/** An agent lists its models only once it has run, and most models take these. */
const USUAL_EFFORTS = ["low", "medium", "high"];

/** The efforts that the model `name` takes. While the model is not known, they are those that all listed ones take. */
export function effortsOf(name: string | null | undefined, models: Model[]): string[] {
  const model = name ? models.find((model) => model.name === name || model.full_name === name) : undefined;
  if (model?.efforts) return model.efforts;

  const lists = models.map((model) => model.efforts ?? []).filter((efforts) => efforts.length > 0);
  const shared = lists[0]?.filter((effort) => lists.every((efforts) => efforts.includes(effort)));
  return shared?.length ? shared : USUAL_EFFORTS;
}
