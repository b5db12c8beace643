#include "common/io/png/deflate.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum {
    END_OF_BLOCK = 256,
    FIRST_LENGTH = 257,
    SYMBOLS = 286,
    SHORTEST_MATCH = 3,
    LONGEST_MATCH = 258,
    LONGEST_CODE = 15,
    WORD = sizeof(uint64_t), // runs are sought a word at a time, so shorter ones stay single bytes
    HEADER_BYTES = 192,
};

typedef struct {
    uint16_t bits; // first bit lowest
    uint8_t length;
} Code;

// Single bytes up to `start`, and then the last of them `length` more times.
typedef struct {
    size_t start, length;
} Run;

static uint64_t load_word(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, WORD);
    return word;
}

// At the end of the bytes, a run of no length.
static Run find_run(const uint8_t *bytes, size_t count, size_t from) {
    const size_t first = from > 0 ? from : 1;
    for (size_t at = first; at + WORD <= count; at += WORD) {
        if (load_word(bytes + at) != load_word(bytes + at - 1))
            continue;
        size_t start = at, end = at + WORD;
        while (start > first && bytes[start - 2] == bytes[at])
            start--;
        while (end + WORD <= count && end - start < LONGEST_MATCH &&
               load_word(bytes + end) == load_word(bytes + at))
            end += WORD;
        while (end < count && end - start < LONGEST_MATCH && bytes[end] == bytes[at])
            end++;
        return (Run){start, end - start < LONGEST_MATCH ? end - start : LONGEST_MATCH};
    }
    return (Run){count, 0};
}

// Lengths come in groups of four symbols, each group with one more extra bit than the last.
static unsigned length_symbol(size_t length, unsigned *extra_bits) {
    const unsigned value = (unsigned)length - SHORTEST_MATCH;
    *extra_bits = value < 8 || length == LONGEST_MATCH ? 0 : 29 - (unsigned)__builtin_clz(value);
    return length == LONGEST_MATCH ? SYMBOLS - 1
                                   : FIRST_LENGTH + 4 * *extra_bits + (value >> *extra_bits);
}

// Neighbours count into tables of their own, so that equal bytes do not wait for each other.
static void count_symbols(const uint8_t *bytes, size_t count, uint32_t *uses) {
    enum { WAYS = 4 };
    uint32_t partial[WAYS][END_OF_BLOCK] = {{0}};
    for (size_t at = 0; at < count;) {
        const Run run = find_run(bytes, count, at);
        for (; at < run.start; at++)
            partial[at % WAYS][bytes[at]]++;
        unsigned extra_bits;
        if (run.length > 0)
            uses[length_symbol(run.length, &extra_bits)]++;
        at += run.length;
    }
    for (size_t way = 0; way < WAYS; way++)
        for (size_t byte = 0; byte < END_OF_BLOCK; byte++)
            uses[byte] += partial[way][byte];
    uses[END_OF_BLOCK] = 1;
}

typedef struct {
    uint32_t weight;
    uint16_t symbol, parent, depth;
} Node;

static int compare_nodes(const void *first, const void *second) {
    const Node *a = first, *b = second;
    return a->weight != b->weight ? (a->weight > b->weight) - (a->weight < b->weight)
                                  : a->symbol - b->symbol;
}

// Huffman's tree over sorted leaves: joined nodes come in order of weight too, so the lightest is
// always the next leaf or the next of those. Returns the greatest depth.
static unsigned grow_tree(Node *nodes, size_t leaves) {
    const size_t root = 2 * leaves - 2;
    for (size_t leaf = 0, joined = leaves, next = leaves; next <= root; next++) {
        nodes[next] = (Node){0};
        for (int child = 0; child < 2; child++) {
            const bool takes_leaf =
                leaf < leaves && (joined == next || nodes[leaf].weight <= nodes[joined].weight);
            Node *node = &nodes[takes_leaf ? leaf++ : joined++];
            node->parent = (uint16_t)next;
            nodes[next].weight += node->weight;
        }
    }
    for (size_t i = root; i-- > 0;)
        nodes[i].depth = nodes[nodes[i].parent].depth + 1;
    return nodes[0].depth;
}

static unsigned reversed(unsigned bits, unsigned length) {
    unsigned result = 0;
    for (unsigned i = 0; i < length; i++)
        result = result << 1 | (bits >> i & 1);
    return result;
}

static void fit_codes(const uint32_t *uses, Code *codes) {
    Node nodes[2 * SYMBOLS];
    size_t leaves = 0;
    for (unsigned symbol = 0; symbol < SYMBOLS; symbol++)
        if (uses[symbol] > 0)
            nodes[leaves++] = (Node){.weight = uses[symbol], .symbol = (uint16_t)symbol};
    qsort(nodes, leaves, sizeof *nodes, compare_nodes);
    // Raising the rarest symbols makes the tree shallower, and costs next to nothing.
    for (uint32_t least = 2; grow_tree(nodes, leaves) > LONGEST_CODE; least *= 2)
        for (size_t i = 0; i < leaves && nodes[i].weight < least; i++)
            nodes[i].weight = least;
    for (size_t i = 0; i < leaves; i++)
        codes[nodes[i].symbol].length = (uint8_t)nodes[i].depth;
    for (unsigned length = 1, next = 0; length <= LONGEST_CODE; length++, next *= 2)
        for (Code *code = codes; code < codes + SYMBOLS; code++)
            if (code->length == length)
                code->bits = (uint16_t)reversed(next++, length);
}

typedef struct {
    uint64_t bits;
    unsigned count;
    uint8_t *at;
} Writer;

// No more than 56 bits may be put between two flushes.
static inline void put(Writer *writer, unsigned bits, unsigned count) {
    writer->bits |= (uint64_t)bits << writer->count;
    writer->count += count;
}

static inline void put_code(Writer *writer, Code code) {
    put(writer, code.bits, code.length);
}

static inline void flush(Writer *writer) {
    const uint64_t word = htole64(writer->bits);
    memcpy(writer->at, &word, WORD);
    writer->at += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

// The code lengths go as plain four-bit numbers, which takes a code of sixteen equal lengths. The
// format lists that code's three repeat symbols first. Two distances make a complete code, of which
// the first, 1, is used.
static void put_header(Writer *writer, const Code *codes, bool last) {
    enum { DYNAMIC = 2, DISTANCES = 2, REPEAT_SYMBOLS = 3, LENGTH_SYMBOLS = 19, LENGTH_BITS = 4 };
    put(writer, last, 1);
    put(writer, DYNAMIC, 2);
    put(writer, SYMBOLS - FIRST_LENGTH, 5);
    put(writer, DISTANCES - 1, 5);
    put(writer, LENGTH_SYMBOLS - 4, 4);
    for (int i = 0; i < LENGTH_SYMBOLS; i++) {
        put(writer, i < REPEAT_SYMBOLS ? 0 : LENGTH_BITS, 3);
        flush(writer);
    }
    for (int i = 0; i < SYMBOLS + DISTANCES; i++) {
        put(writer, reversed(i < SYMBOLS ? codes[i].length : 1, LENGTH_BITS), LENGTH_BITS);
        flush(writer);
    }
}

static Writer put_symbols(Writer writer, const Code *codes, const uint8_t *bytes, size_t count) {
    for (size_t at = 0; at < count;) {
        const Run run = find_run(bytes, count, at);
        for (; at + 3 <= run.start; at += 3) {
            put_code(&writer, codes[bytes[at]]);
            put_code(&writer, codes[bytes[at + 1]]);
            put_code(&writer, codes[bytes[at + 2]]);
            flush(&writer);
        }
        for (; at < run.start; at++)
            put_code(&writer, codes[bytes[at]]);
        if (run.length > 0) {
            unsigned extra_bits;
            put_code(&writer, codes[length_symbol(run.length, &extra_bits)]);
            const unsigned extra = (run.length - SHORTEST_MATCH) & ((1U << extra_bits) - 1);
            put(&writer, extra, extra_bits + 1); // and the distance's code, 0
        }
        flush(&writer);
        at += run.length;
    }
    put_code(&writer, codes[END_OF_BLOCK]);
    return writer;
}

bool deflate_block(DeflateState *state, const uint8_t *bytes, size_t count, bool last, Buffer *out,
                   Error *error) {
    uint32_t uses[SYMBOLS] = {0};
    Code codes[SYMBOLS] = {{0}};
    Writer writer = {state->bits, state->count,
                     buffer_extend(out, HEADER_BYTES + count * LONGEST_CODE / 8, error)};
    if (!writer.at)
        return false;
    count_symbols(bytes, count, uses);
    fit_codes(uses, codes);
    put_header(&writer, codes, last);
    writer = put_symbols(writer, codes, bytes, count);
    if (last)
        writer.count = (writer.count + 7) & ~7U;
    flush(&writer);
    *state = (DeflateState){writer.bits, writer.count};
    out->size = (size_t)(writer.at - out->data);
    return true;
}
