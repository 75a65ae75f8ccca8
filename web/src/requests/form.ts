import type { Request, Schemas } from "../api/types";

/** What each kind of form that answers a request is given. */
export interface FormProps {
  thread: string;
  request: Request;
  /** Set while an answer is on its way to the host. */
  isAnswered: boolean;
  onAnswer(answer: Schemas["Answer"]): void;
}
