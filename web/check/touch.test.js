// Lessons on a phone and on an upright tablet, by touch alone and without “Show me”.

import { inTab } from "./common.js";

const PLAY = [48, 55];
/** Where things are on each screen. `grid` is the left, the top and the side of the stencil's 4×4 grid. */
const SCREENS = [
  {
    viewport: { width: 390, height: 844 },
    choice: [80, 437],
    dream: [313, 668],
    link: [30, 643],
    grid: [14, 526, 210],
    trainArm: [76, 754],
  },
  {
    viewport: { width: 768, height: 1024 },
    choice: [80, 361],
    dream: [664, 592],
    link: [56, 590],
    grid: [14, 470, 243],
    trainArm: [76, 731],
  },
];

for (const { viewport, choice, dream, link, grid, trainArm } of SCREENS) {
  const size = `${viewport.width}×${viewport.height}`;
  const next = [viewport.width - 55, viewport.height - 22];
  const options = { viewport, hasTouch: true, isMobile: true };

  inTab(
    `lesson 1 is finished by touch at ${size}`,
    async (tab) => {
      await tab.open("lesson-1", "What an RBM is");
      await tab.tap(next, "Click some pixels");
      await tab.tap(next, "we show the model");
      await tab.page.waitForURL(/#lesson-1\/3$/);
      await tab.tap(choice);
      await tab.tap(PLAY, "rose from 2.0 % to 83 %");
      await tab.tap(next, "Steps so far: 0");
      await tab.tap(dream, "Steps so far: 1");
      await tab.tap(dream, "Steps so far: 2");
      await tab.tap(dream, "Dream number 3");
      await tab.tap(next, "We can also leave links out");
      await tab.tap(link, /each link can matter|So little was lost/);
    },
    options,
  );

  inTab(
    `the challenge is finished by touch at ${size}`,
    async (tab) => {
      await tab.open("challenge", "beat the spiral");
      await tab.says("Can you paint a better one");
      await tab.tap(PLAY, "Line scored");
      await tab.tap(next, "Beat Line's score");
      const [left, top, side] = grid;
      for (let cell = 0; cell < 16; cell++) {
        const [column, row] = [cell % 4, Math.floor(cell / 4)];
        if (column === 2 || row === 2)
          await tab.tap([left + ((column + 0.5) * side) / 4, top + ((row + 0.5) * side) / 4]);
      }
      await tab.tap(trainArm, "beat the line, by");
      await tab.tap(next, "beat the spiral, by");
    },
    options,
  );
}
