// Decides where each tensor of a fused function lives.
//
// Tensors that follow each other in one place share a Storage: a reshape and
// its operand, or an op's result and an input that it overwrites. Where a
// tensor cannot be computed in the place that it must end up in, a copy is
// inserted.
#pragma once

#include <cstdint>
#include <deque>

#include "compiler/hlo_to_lmhlo/arena.h"
#include "compiler/hlo_to_lmhlo/signature.h"
#include "dialects/fusion/fusion.h"
#include "llvm/ADT/DenseMap.h"

namespace befrt {

struct Storage : ArenaBlock {
  enum class Kind { kTemporary, kConstant, kParameter, kDonated, kResult };

  Kind kind = Kind::kTemporary;
  unsigned index = 0;  // of the parameter or result
};

class BufferAssignment {
 public:
  BufferAssignment(mlir::func::FuncOp function, const Aliases& aliases,
                   int64_t alignment);

  const Storage& StorageOf(mlir::Value value) const { return *Find(value); }
  // The scratch memory that goes with a result of a sort.
  const Storage& ScratchOf(mlir::Value value) const {
    return *scratch_.at(value);
  }
  int64_t arena_bytes() const { return arena_bytes_; }

 private:
  Storage* Find(mlir::Value value) const;
  Storage* NewStorage(mlir::Value value, Storage::Kind kind,
                      unsigned index = 0);
  void FindLastUses(mlir::Block& block);
  void FindHomes(mlir::ValueRange results, const Aliases& aliases);

  void Assign(mlir::Operation* op);
  Storage* Choose(mlir::OpResult result);
  bool CanWrite(mlir::OpResult result, const Storage* storage) const;
  void Place(mlir::Value value, Storage* storage);
  // Replaces `use` by a copy of its value in `storage`.
  void CopyInto(mlir::OpOperand& use, Storage* storage);
  void DeliverResults(mlir::Operation* terminator, const Aliases& aliases);

  std::deque<Storage> storages_;  // Parameters come first.
  llvm::DenseMap<mlir::Value, Storage*> storage_of_, scratch_;
  // The donated parameter that a value should end up in.
  llvm::DenseMap<mlir::Value, Storage*> homes_;
  llvm::DenseMap<mlir::Value, int64_t> last_uses_;
  int64_t now_ = 0;  // the position of the op in hand
  // The operands of that op, by where they lie.
  llvm::DenseMap<const Storage*, llvm::SmallVector<mlir::OpOperand*, 1>>
      inputs_in_;
  int64_t arena_bytes_ = 0;
};

}  // namespace befrt
