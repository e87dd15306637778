// What every page does: it lists its sections, and takes the sheet's width for print.
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const figure = (value, digits = 2) => value.toLocaleString("en", { maximumSignificantDigits: digits });
// Leaflet reads a string as HTML, and users' text must stay text.
const plain = (text, tag = "span") => Object.assign(document.createElement(tag), { textContent: text });

for (const section of $$("[data-nav]")) {
  $(".bar strong").parentNode.insertBefore(
    Object.assign(plain(section.dataset.nav, "a"), { href: `#${section.id}` }), $(".bar mark"));
}

for (const [event, printing] of [["beforeprint", true], ["afterprint", false]]) {
  addEventListener(event, () => {
    document.documentElement.classList.toggle("printing", printing);
    dispatchEvent(new Event("resize"));
  });
}
