import { onContentUpdated, type Theme, useData } from 'vitepress';
import defaultTheme from 'vitepress/theme-without-fonts';
import { watch } from 'vue';
import './theme.css';

export default {
  extends: defaultTheme,
  setup() {
    const { isDark } = useData();
    const passThemeOn = () => {
      for (const playground of document.querySelectorAll('tomnn-playground')) {
        playground.setAttribute('theme', isDark.value ? 'dark' : 'light');
      }
    };
    onContentUpdated(passThemeOn);
    watch(isDark, passThemeOn);
  },
} satisfies Theme;
