// A plugin that keeps clang-tidy from walking the system's headers, and from parsing their functions' bodies.
// It would spend most of its time there, and what it found would not be shown.
// bugprone-exception-escape therefore sees only our own throws.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

void add_to_scope(const clang::DeclContext& parent, const clang::SourceManager& sources,
                  std::vector<clang::Decl*>& scope) {
    for (clang::Decl* declaration : parent.decls()) {
        // bugprone-forward-declaration-namespace compares our classes with the system's.
        if (!sources.isInSystemHeader(declaration->getLocation()) ||
            declaration->getKind() == clang::Decl::CXXRecord)
            scope.push_back(declaration);
        else if (clang::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration))
            add_to_scope(*clang::cast<clang::DeclContext>(declaration), sources, scope);
    }
}

struct ScopeSetter : clang::ASTConsumer {
    bool shouldSkipFunctionBody(clang::Decl* function) override {
        return function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation());
    }
    void HandleTranslationUnit(clang::ASTContext& context) override {
        std::vector<clang::Decl*> scope;
        add_to_scope(*context.getTranslationUnitDecl(), context.getSourceManager(), scope);
        context.setTraversalScope(scope);
    }
};

struct OwnCode : clang::PluginASTAction {
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                          llvm::StringRef) override {
        compiler.getFrontendOpts().SkipFunctionBodies = true;
        return std::make_unique<ScopeSetter>();
    }
    bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override { return true; }
    ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<OwnCode> registered("own-code", "Skips the system's headers");

}  // namespace
