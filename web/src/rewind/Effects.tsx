import { Info } from "lucide-react";
import { Worded } from "../ui/Worded";
import type { Goal, Preview } from "./goal";
import { RewoundFiles } from "./RewoundFiles";
import { conversationEffect, filesEffect } from "./wording";

/** All that a rewind would do. */
export function Effects({ goal, preview }: { goal: Goal; preview: Preview }) {
  return (
    <>
      <dl className="facts">
        <dt>Conversation</dt>
        <dd>{conversationEffect(goal, preview)}</dd>
        <dt>Files</dt>
        <dd>{filesEffect(preview)}</dd>
      </dl>
      <RewoundFiles files={preview.files} />
      {preview.notes.map((note) => (
        <p key={note} className="notice named">
          <Info />
          <span>
            <Worded text={note} />
          </span>
        </p>
      ))}
    </>
  );
}
