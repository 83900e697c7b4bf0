-- Takes answer.vsm from rejected to accepted and optimized, through Neovim's own LSP functions.

local TIMEOUT_MS = 60000

local function wait_until(description, condition)
  assert(vim.wait(TIMEOUT_MS, condition, 10), 'timed out: ' .. description .. '\n' .. vim.inspect(vim.diagnostic.get()))
end

local function wait_for_diagnostic(pattern)
  wait_until(pattern, function()
    return vim.iter(vim.diagnostic.get(0)):any(function(diagnostic)
      return diagnostic.message:find(pattern) ~= nil
    end)
  end)
end

local function apply_code_action(title_prefix)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, title_prefix)
    end,
  })
end

local function request_at_cursor(method)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local response = client:request_sync(method, params, TIMEOUT_MS, vim.api.nvim_get_current_buf())
  return assert(response.result, vim.inspect({ params, response }))
end

vim.cmd('filetype on')
vim.cmd.edit('answer.vsm')
wait_for_diagnostic('GRF0 needs 7')

vim.api.nvim_win_set_cursor(0, { 2, 8 })
apply_code_action('fix the whole file')
wait_for_diagnostic('^accepted.*score 15')

vim.lsp.buf.format({ timeout_ms = TIMEOUT_MS })
assert(vim.fn.getline(1):find('# 加算 𠮷$') and vim.fn.getline(3) == 'linc $lr0v $ln0v', vim.fn.getline(3))

wait_until('an inlay hint', function()
  local hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1]
  return hint ~= nil and hint.inlay_hint.label == 'for GRF0, 1 → 3'
end)
wait_until('a semantic token', function()
  local token = (vim.lsp.semantic_tokens.get_at_pos(0, 0, 0) or {})[1]
  return token ~= nil and token.type == 'function'
end)

vim.api.nvim_win_set_cursor(0, { 3, 6 })
assert(request_at_cursor('textDocument/hover').contents.value:find('cycle 3  reads'))
assert(#request_at_cursor('textDocument/completion') > 20)
vim.lsp.buf.definition()
wait_until('the jump to the write', function()
  return vim.deep_equal(vim.api.nvim_win_get_cursor(0), { 1, 11 })
end)

apply_code_action('optimize the program')
wait_for_diagnostic('^accepted.*score 10')
print('session complete')
