import { useId } from "react";

interface Props<T> {
  name: string;
  options: { value: T; label: string }[];
  value: T;
  disabled?: boolean;
  onChange(value: T): void;
}

/** A few alternatives, all in view. */
export function Choice<T>({ name, options, value, disabled, onChange }: Props<T>) {
  const group = useId();
  return (
    <fieldset className="choice" aria-label={name} disabled={disabled}>
      {options.map((option) => (
        <label key={option.label}>
          <input
            type="radio"
            name={group}
            checked={option.value === value}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </fieldset>
  );
}
