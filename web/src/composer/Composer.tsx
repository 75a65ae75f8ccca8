import { ArrowUp, Paperclip, Square } from "lucide-react";
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Schemas } from "../api/types";
import type { Folder } from "../machines/machines";
import { IconButton } from "../ui/IconButton";
import { matches, SHORTCUTS } from "../ui/shortcuts";
import { useOptions } from "../ui/useOptions";
import { DraftFiles } from "./DraftFiles";
import { attach, changeDraft, type Draft, EMPTY, isBlank, useDraft } from "./draft";
import { useFocusRequests } from "./focus";
import { useCompletions } from "./useCompletions";
import "./composer.css";

interface Props {
  /** What the draft is kept under. */
  place: string;
  /** Where `@` looks for files. */
  folder?: Folder;
  commands?: Schemas["Listing"][];
  placeholder: string;
  canSteer?: boolean;
  /** Returns whether the message was taken. */
  onSend(draft: Draft, steer: boolean): boolean;
  onStop?(): void;
  /** The settings that go along the bottom. */
  children: ReactNode;
}

/** A phone's keyboard has no Shift for a new line, and covers half the screen when it comes up. */
const IS_TOUCH = matchMedia("(pointer: coarse)").matches;

const ACCEPTING_KEYS = ["Enter", "Tab"];

export function Composer({
  place,
  folder,
  commands,
  placeholder,
  canSteer,
  onSend,
  onStop,
  children,
}: Props) {
  const draft = useDraft(place);
  const { text } = draft;
  const isEmpty = isBlank(draft);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  // Null while nothing is to be completed: after Escape, or with the focus elsewhere.
  const [caret, setCaret] = useState<number | null>(null);

  const typed = text.slice(0, caret ?? 0);
  const complete = (length: number, completion: string) => {
    const head = typed.slice(0, typed.length - length) + completion;
    flushSync(() => changeDraft(place, () => ({ text: head + text.slice(typed.length) })));
    field.current?.setSelectionRange(head.length, head.length);
    setCaret(null);
  };
  const completions = useCompletions({ typed, folder, commands, complete });
  const options = useOptions("Completions", typed, completions.actions);
  const awaitsFiles = completions.isSearching && completions.actions.length === 0;

  const send = (steer: boolean) => {
    if (!isEmpty && onSend(draft, steer)) changeDraft(place, () => EMPTY);
  };
  const onKeyDown = (event: React.KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    // With nothing written, this shortcut is left to the open request.
    if (matches(event.nativeEvent, SHORTCUTS.steer)) {
      if (isEmpty) return;
      event.preventDefault();
      return send(canSteer ?? false);
    }
    if (options.handleKey(event, ACCEPTING_KEYS)) return;
    // The key was meant for a file that is not shown yet, and must not send half of its name.
    if (awaitsFiles && ACCEPTING_KEYS.includes(event.key) && !event.shiftKey) return event.preventDefault();
    if (event.key === "Escape") setCaret(null);
    if (event.key === "Enter" && !event.shiftKey && !IS_TOUCH) {
      event.preventDefault();
      // An Enter that is still held from accepting a completion has not seen the message that this made.
      if (!event.repeat) send(false);
    }
  };
  const take = (event: React.SyntheticEvent, files: FileList | null) => {
    if (!files?.length) return;
    event.preventDefault();
    attach(place, [...files]);
  };
  const onPaste = (event: React.ClipboardEvent) => {
    const { files, types } = event.clipboardData;
    // A document or a spreadsheet gives both text and a picture. The browser is left to insert the text.
    if (types.includes("text/plain")) attach(place, [...files]);
    else take(event, files);
  };

  const focusRequests = useFocusRequests();
  useEffect(() => {
    if (IS_TOUCH) return;
    field.current?.focus();
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length);
  }, [focusRequests]);
  useLayoutEffect(() => {
    const element = field.current;
    if (!element || CSS.supports("field-sizing", "content")) return;
    element.style.height = "auto";
    element.style.height = `${element.scrollHeight}px`;
  }, [text]);

  return (
    <section
      className="composer card"
      aria-label="Composer"
      // Stop has to work from the moment that it shows, and Send moves only with the user's own typing.
      data-unwatched
      onDragOver={(event) => event.dataTransfer.types.includes("Files") && event.preventDefault()}
      onDrop={(event) => take(event, event.dataTransfer.files)}
    >
      {options.list}
      {awaitsFiles && (
        <div className="options" role="status">
          <p className="option muted">Looking for files…</p>
        </div>
      )}
      <DraftFiles place={place} files={draft.files} />
      <textarea
        ref={field}
        rows={1}
        aria-label="Message"
        placeholder={placeholder}
        value={text}
        onChange={({ target }) => {
          changeDraft(place, () => ({ text: target.value }));
          setCaret(target.selectionStart);
        }}
        onSelect={({ currentTarget }) => setCaret((caret) => caret && currentTarget.selectionStart)}
        onBlur={() => setCaret(null)}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
        {...options.field}
      />
      <footer>
        <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            take(event, event.target.files);
            event.target.value = "";
          }}
        />
        <div className="settings grow">{children}</div>
        {canSteer && !isEmpty && (
          <button
            type="button"
            className="button"
            title="Put it into the running turn"
            onClick={() => send(true)}
          >
            Steer
          </button>
        )}
        {onStop && <IconButton className="stop" icon={Square} label="Stop" onClick={onStop} />}
        {!(onStop && isEmpty) && (
          <IconButton
            className="send"
            icon={ArrowUp}
            label={onStop ? "Queue" : "Send"}
            disabled={isEmpty}
            onClick={() => send(false)}
          />
        )}
      </footer>
    </section>
  );
}
