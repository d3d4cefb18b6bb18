"use strict";

// A wide picture is shrunk to fit the page, so each one is a link to itself at its full size.
document.addEventListener("DOMContentLoaded", () => {
  for (const picture of document.querySelectorAll("article img")) {
    const link = picture.closest("a") ?? document.createElement("a");
    Object.assign(link, { href: picture.src, title: "Open at full size" });
    if (!link.contains(picture)) {
      picture.replaceWith(link);
      link.append(picture);
    }
  }
});

// A line may break on either side of a formula, which would leave its comma alone on the next.
document.addEventListener("DOMContentLoaded", () => {
  for (const formula of document.querySelectorAll("span.math")) {
    const after = formula.nextSibling;
    if (after?.nodeType === Node.TEXT_NODE && /^[,.:;?)]/.test(after.data)) {
      after.splitText(1);
      const unbroken = Object.assign(document.createElement("span"), { style: "white-space: nowrap" });
      formula.replaceWith(unbroken);
      unbroken.append(formula, after);
    }
  }
});
