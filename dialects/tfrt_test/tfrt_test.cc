#include "dialects/tfrt_test/tfrt_test.h"

#include "dialects/tfrt/inliner.h"
#include "dialects/tfrt/regions.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

namespace befrt::tfrt_test {
using tfrt::parseBody, tfrt::printBody;
// NOLINTNEXTLINE(misc-unused-using-decls): the generated syntax uses them.
using tfrt::parseSignature, tfrt::printSignature;
}  // namespace befrt::tfrt_test

// Generated definitions.
#include "dialects/tfrt_test/dialect.cc.inc"
#define GET_OP_CLASSES
#include "dialects/tfrt_test/ops.cc.inc"

namespace befrt::tfrt_test {

void TfrtTestDialect::initialize() {
  allowUnknownOperations();
  allowUnknownTypes();
  addInterfaces<tfrt::KernelInliner>();
  addOperations<
#define GET_OP_LIST
#include "dialects/tfrt_test/ops.cc.inc"
      >();
}

mlir::LogicalResult DoAsyncOp::verifyRegions() {
  return tfrt::VerifyBody(getRegion(), getOperandTypes());
}

mlir::ParseResult BenchmarkOp::parse(mlir::OpAsmParser& parser,
                                     mlir::OperationState& state) {
  mlir::Builder& builder = parser.getBuilder();
  llvm::SmallVector<tfrt::OperandName> inputs;
  llvm::SmallVector<mlir::Type> types;
  auto parse_input = [&] {
    return mlir::failure(parser.parseOperand(inputs.emplace_back()) ||
                         parser.parseColonType(types.emplace_back()));
  };
  auto parse_limit = [&]() -> mlir::ParseResult {
    const llvm::SMLoc start = parser.getCurrentLocation();
    llvm::StringRef key;
    if (parser.parseKeyword(&key)) return mlir::failure();
    if (!llvm::is_contained(getAttributeNames(), key) ||
        state.attributes.get(key)) {
      return parser.emitError(start)
             << "has an unknown or repeated limit " << key;
    }
    mlir::IntegerAttr value;
    return mlir::failure(parser.parseEqual() ||
                         parser.parseAttribute(value, builder.getI32Type(), key,
                                               state.attributes));
  };
  state.addTypes(builder.getType<tfrt::ChainType>());
  mlir::StringAttr name;
  return mlir::failure(
      parser.parseAttribute(name, getNameAttrName(state.name),
                            state.attributes) ||
      parser.parseCommaSeparatedList(mlir::AsmParser::Delimiter::Paren,
                                     parse_input) ||
      parser.resolveOperands(inputs, types, parser.getNameLoc(),
                             state.operands) ||
      parser.parseCommaSeparatedList(parse_limit) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parseBody(parser, *state.addRegion(), inputs, types));
}

void BenchmarkOp::print(mlir::OpAsmPrinter& printer) {
  printer << " " << getNameAttr() << "(";
  llvm::interleaveComma(getInputs(), printer, [&](mlir::Value input) {
    printer << input << " : " << input.getType();
  });
  printer << ") duration_secs = " << getDurationSecs()
          << ", max_count = " << getMaxCount()
          << ", num_warmup_runs = " << getNumWarmupRuns();
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(),
                                           getAttributeNames());
  printer << " ";
  printBody(printer, *this, getRegion(), getInputs(), getOperandTypes());
}

mlir::LogicalResult BenchmarkOp::verifyRegions() {
  mlir::Operation* end = tfrt::VerifiedReturn(getRegion(), getOperandTypes());
  if (!end) return mlir::failure();
  if (end->getNumOperands() == 1) return mlir::success();
  return emitOpError() << "needs a region that returns one value, not "
                       << end->getNumOperands();
}

}  // namespace befrt::tfrt_test
