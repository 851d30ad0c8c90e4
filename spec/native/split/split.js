#!/usr/bin/env node
// Spends three quarters of its time under heavy and a quarter under light.
let sink = 1;

function heavy() {
  let x = sink;
  for (let i = 0; i < 3e6; i++) x = Math.imul(x ^ (x >> 7), 31) + 1 & 0xffffff;
  sink = x;
}

function light() {
  let x = sink;
  for (let i = 0; i < 1e6; i++) x = Math.imul(x ^ (x >> 7), 31) + 1 & 0xffffff;
  sink = x;
}

for (let i = 0; i < 200; i++) {
  heavy();
  light();
}
console.log("done");
