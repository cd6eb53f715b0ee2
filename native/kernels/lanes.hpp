// What the kernels are written in: four 32-bit lanes, or a single one under TOMNN_SCALAR_KERNELS. The width is the
// same on every host, so that sums are taken in the same order. Only the kernels include this.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <xsimd/xsimd.hpp>

namespace tomnn::kernels {

#ifdef TOMNN_SCALAR_KERNELS

inline constexpr size_t kLanes = 1;
template <class T>
using Lanes = T;

template <class Lane, class Stored>
Lane loadAs(const Stored* in) {
  return static_cast<Lane>(*in);
}
template <class Lane, class Stored>
void storeAs(Stored* out, Lane value) {
  *out = static_cast<Stored>(value);
}
inline bool allOf(bool condition) { return condition; }
inline float toFloats(int32_t value) { return static_cast<float>(value); }
inline int32_t toInts(float value) { return static_cast<int32_t>(value); }
inline int32_t bitsOf(float value) { return std::bit_cast<int32_t>(value); }
inline float fromBits(int32_t bits) { return std::bit_cast<float>(bits); }

#else

inline constexpr size_t kLanes = 4;
template <class T>
using Lanes = xsimd::make_sized_batch_t<T, kLanes>;

// xsimd widens and narrows one lane at a time; the compiler's own vectors do it in an instruction or two.
template <class T>
struct Packed {
  typedef T Type __attribute__((vector_size(kLanes * sizeof(T))));
};

template <class Lane, class Stored>
Lanes<Lane> loadAs(const Stored* in) {
  typename Packed<Stored>::Type stored;
  std::memcpy(&stored, in, sizeof stored);
  using Register = typename Lanes<Lane>::register_type;
  return std::bit_cast<Register>(__builtin_convertvector(stored, typename Packed<Lane>::Type));
}
template <class Lane, class Arch, class Stored>
void storeAs(Stored* out, xsimd::batch<Lane, Arch> value) {
  const auto lanes = std::bit_cast<typename Packed<Lane>::Type>(value.data);
  const auto stored = __builtin_convertvector(lanes, typename Packed<Stored>::Type);
  std::memcpy(out, &stored, sizeof stored);
}
inline bool allOf(Lanes<float>::batch_bool_type condition) { return xsimd::all(condition); }
inline Lanes<float> toFloats(Lanes<int32_t> value) { return xsimd::batch_cast<float>(value); }
inline Lanes<int32_t> toInts(Lanes<float> value) {
  using Register = Lanes<int32_t>::register_type;
  const auto lanes = std::bit_cast<Packed<float>::Type>(value.data);
  return std::bit_cast<Register>(__builtin_convertvector(lanes, Packed<int32_t>::Type));
}
inline Lanes<int32_t> bitsOf(Lanes<float> value) { return xsimd::bitwise_cast<int32_t>(value); }
inline Lanes<float> fromBits(Lanes<int32_t> bits) { return xsimd::bitwise_cast<float>(bits); }

#endif

using FloatLanes = Lanes<float>;
using IntLanes = Lanes<int32_t>;

inline FloatLanes load(const float* in) { return loadAs<float>(in); }

// These two pass NaN on, which the instructions of some hosts do not.
template <class T>
T smaller(T a, T b) {
  return xsimd::select((a < b) || xsimd::isnan(a), a, b);
}
template <class T>
T larger(T a, T b) {
  return xsimd::select((a > b) || xsimd::isnan(a), a, b);
}

template <class Combine>
float combineLanes(FloatLanes value, Combine combine) {
  float lanes[kLanes];
  storeAs(lanes, value);
  float result = lanes[0];
  for (size_t lane = 1; lane < kLanes; ++lane) result = combine(result, lanes[lane]);
  return result;
}

// Calls step(in, out) on each run of kLanes elements. The last few go through padded copies, so that an element's
// result does not depend on where it is.
template <class In, class Out, class Step>
void forEachRun(const In* in, Out* out, size_t count, Step step) {
  const auto sweep = [&](const In* from, Out* to, size_t length) __attribute__((noinline)) {
    for (size_t at = 0; at < length; at += kLanes) step(from + at, to + at);
  };
  const size_t whole = count - count % kLanes;
  sweep(in, out, whole);
  if (whole == count) return;
  In lastIn[kLanes] = {};
  Out lastOut[kLanes];
  std::copy(in + whole, in + count, lastIn);
  sweep(lastIn, lastOut, kLanes);
  std::copy_n(lastOut, count - whole, out + whole);
}

}  // namespace tomnn::kernels
