// The findings are plain HTML. This adds what needs a script: a button that copies each command.

function showFindings() {
  for (const command of findAll(".findings .copyable")) {
    command.append(makeCopyButton(command.textContent ?? ""));
  }
}
