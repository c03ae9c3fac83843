// Only middle calls small and sorted, and only outer calls middle. Usage: calls.js MILLIS [cue]
import fs from 'node:fs';

function small(n) {
    return (n * 31) % 7;
}

function compare(a, b) {
    return a.key < b.key ? -1 : 1;
}

function sorted(rows) {
    return JSON.stringify(rows.sort(compare)).length;
}

function middle(round) {
    const rows = [];
    for (let i = 0; i < 2000; i++) {
        const value = small(i + round);
        if (i % 100 === 0) {
            rows.push({ key: 'k' + value + i });
        }
    }
    return sorted(rows);
}

function outer(millis) {
    let sum = 0;
    for (const start = process.cpuUsage(); process.cpuUsage(start).user < millis * 1000; ) {
        for (let round = 0; round < 100; round++) {
            sum += middle(round);
        }
    }
    return sum;
}

console.log(`fact pid ${process.pid}\nready`);
const timer = setInterval(() => {
    if (process.argv[3] && !fs.existsSync('go')) {
        return;
    }
    clearInterval(timer);
    outer(Number(process.argv[2]));
}, 10);
