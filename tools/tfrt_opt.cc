// Runs any of the compiler's passes on a module in any of its dialects.

#include "compiler/registration.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char** argv) {
  mlir::DialectRegistry registry;
  befrt::RegisterDialectsAndPasses(registry);
  mlir::func::registerInlinerExtension(registry);
  mlir::registerInlinerPass();
  return mlir::asMainReturnCode(mlir::MlirOptMain(
      argc, argv, "Runs passes of the befrt compiler\n", registry));
}
