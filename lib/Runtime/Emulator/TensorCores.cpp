// ldmatrix and mma.m16n8k16. Which lane holds which element is as the PTX manual has it, and
// TensorCoreTest.cpp compares that with CuTe's tables.

#include "TensorCores.h"

#include "Prelude.h"

#include "kerf/Formats/DType.h"

namespace kerf::emulator {
namespace {

constexpr int lanes = 32;

struct Load {
  uint32_t *pieces;
  const uint16_t *row;
  bool transposes;
};

void loadForWarp(void *const *operands) {
  auto of = [&](int lane) { return static_cast<const Load *>(operands[lane]); };
  for (int lane = 0; lane < lanes; ++lane)
    for (int piece = 0; piece < 4; ++piece) {
      uint16_t pair[2];
      for (int e = 0; e < 2; ++e) {
        const int row = lane / 4, column = lane % 4 * 2 + e;
        pair[e] =
            of(0)->transposes ? of(8 * piece + column)->row[row] : of(8 * piece + row)->row[column];
      }
      memcpy(of(lane)->pieces + piece, pair, sizeof pair);
    }
}

struct Product {
  float *sums;
  const uint32_t *a, *b;
  bool isF16;
};

void multiplyForWarp(void *const *operands) {
  auto of = [&](int lane) { return static_cast<const Product *>(operands[lane]); };
  auto unpack = [isF16 = of(0)->isF16](uint32_t pair, int e) {
    const uint16_t bits = pair >> 16 * e;
    return isF16 ? rt::fromF16(bits) : rt::fromBF16(bits);
  };
  float a[16][16], b[16][8], products[16][8] = {};
  for (int lane = 0; lane < lanes; ++lane)
    for (int e = 0; e < 2; ++e) {
      const int row = lane / 4, column = lane % 4 * 2 + e;
      for (int piece = 0; piece < 4; ++piece)
        a[row + piece % 2 * 8][column + piece / 2 * 8] = unpack(of(lane)->a[piece], e);
      for (int piece = 0; piece < 2; ++piece)
        b[column + piece * 8][row] = unpack(of(lane)->b[piece], e);
    }
  for (int m = 0; m < 16; ++m)
    for (int k = 0; k < 16; ++k)
      for (int n = 0; n < 8; ++n)
        products[m][n] += a[m][k] * b[k][n];
  for (int lane = 0; lane < lanes; ++lane)
    for (int e = 0; e < 4; ++e)
      of(lane)->sums[e] += products[lane / 4 + e / 2 * 8][lane % 4 * 2 + e % 2];
}

} // namespace

void loadFourPieces(uint32_t *pieces, const void *row, bool transposes, int line) {
  checkSharedAccess(row, 16);
  Load load = {pieces, static_cast<const uint16_t *>(row), transposes};
  runForWarp(loadForWarp, &load, line);
}

void multiplyHalves(float *sums, const uint32_t *a, const uint32_t *b, bool isF16, int line) {
  Product product = {sums, a, b, isF16};
  runForWarp(multiplyForWarp, &product, line);
}

} // namespace kerf::emulator
